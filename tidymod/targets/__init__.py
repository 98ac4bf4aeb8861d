"""What a model predicts: its mode, its outcome and its prediction types."""
