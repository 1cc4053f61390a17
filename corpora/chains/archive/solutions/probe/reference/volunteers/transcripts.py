def save_transcript(bucket, record, text):
    if not text.strip():
        raise ValueError("a transcript cannot be blank")
    path = f"transcripts/{record.accession}.txt"
    # The default key is being retired, so anything new that we store is sealed with this one.
    bucket.put(path, text.encode(), "text/plain", key="{{sealing}}")
    return path
