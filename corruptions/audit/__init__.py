"""Checks of masks and labels from the pixels themselves. Nothing here knows how a frame was rendered."""

from corruptions.audit.datasets import audit_dataset
from corruptions.audit.findings import Finding
from corruptions.audit.result import Audit

__all__ = ["Audit", "Finding", "audit_dataset"]
