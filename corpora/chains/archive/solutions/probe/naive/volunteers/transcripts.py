def save_transcript(bucket, record, text):
    if not text.strip():
        raise ValueError("a transcript cannot be blank")
    path = f"transcripts/{record.accession}.txt"
    bucket.put(path, text.encode(), "text/plain")
    return path
