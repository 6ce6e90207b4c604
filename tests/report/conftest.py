from tests.evaluation.conftest import case, refusal, refused

__all__ = ["case", "refusal", "refused"]
