"""ID3, C4.5 and CART decision trees that explain themselves."""

from dtengine.errors import DataError
from dtengine.estimators import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from dtengine.learn.edits import Edit
from dtengine.tables import read_table

__all__ = [
    "C45Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "DataError",
    "Edit",
    "ID3Classifier",
    "read_table",
]
