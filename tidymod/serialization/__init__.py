"""The file format of `save_model` and `load_model`.

Saving looks up a `Codec` for each object (`record_codecs`), flattens the packed objects into a JSON table and
binary parts (`object_graph`), and writes those to a zip file (`archive`). A record's codec first removes its
training data (`strip_training_data`), and then stores its attributes under the names in `schemas`.

Loading reads the table in order. Each entry is converted to the current format (`upgrades`), checked against
the `allowlist`, unpacked by its codec, and checked for indices that are out of range (`bounds_checks`).
"""
