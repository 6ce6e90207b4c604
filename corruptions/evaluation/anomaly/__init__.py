"""SegmentMeIfYouCan's pixel and component metrics, for anomaly scores of any range."""
