"""The two formats that users keep, and that every later release must open.

`model_file` reads and writes a model file, whose fields are in `schema`. `link` packs the page's
state into a share link. The modules named after a version convert that older format to today's.
"""
