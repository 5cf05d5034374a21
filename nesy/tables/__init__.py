"""Users' files: a table is read once, one schema names its columns, and one function splits it.

`reading.read_table`, `schema.Schema.infer` and `splitting.split` are those three steps. Nothing
here needs torch.
"""
