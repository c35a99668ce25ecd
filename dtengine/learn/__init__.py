"""Learning: from a dataset and its settings to a model.

`dataset` encodes the training rows, and `settings`, `presets` and `config` say what to learn. A
`trainer.Trainer` grows a tree with `grow` and cuts it back with `prune`. `families` builds rule
sets and ensembles from such trees, and `finishing` adds calibration and a cut-off. The results are
the classes in `dtengine.model`.
"""
