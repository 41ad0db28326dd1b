"""What every other package builds on.

Errors, paths, stored formats, the registry, worker processes, and the types that packages exchange:
`Recording`, `Pooled`, `Fold`, `Targets` and `Embedded`. It imports no other package, and no torch.
"""
