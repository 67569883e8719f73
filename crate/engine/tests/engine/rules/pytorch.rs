//! The rules on PyTorch.
