def table(heads, rows):
    """Plain text, with numbers to the right of their columns."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(heads, *rows)]

    def line(cells):
        padded = (
            str(cell).rjust(width) if isinstance(cell, int) else cell.ljust(width)
            for cell, width in zip(cells, widths)
        )
        return "  ".join(padded).rstrip()

    return "\n".join([line(heads), line(["-" * width for width in widths]), *map(line, rows)])
