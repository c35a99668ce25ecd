def warnings_of(table):
    return " ".join(note.text for note in table.notes if note.warning)
