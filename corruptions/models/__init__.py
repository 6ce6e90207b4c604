"""Everything that runs a neural network. PyTorch is imported only when one is loaded."""
