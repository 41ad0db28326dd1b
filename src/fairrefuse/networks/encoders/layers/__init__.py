"""What encoders are built from: packed batches, fast kernels, and cross-attention between modalities."""
