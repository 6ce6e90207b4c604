"""The demo's synthetic streets, and a small predictor for them."""

from corruptions.assets.streets.predictor import predict_street
from corruptions.assets.streets.source import Street, draw_street, write_streets

__all__ = ["Street", "draw_street", "predict_street", "write_streets"]
