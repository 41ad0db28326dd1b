"""A study's folder: `init` makes it, `use` points it at data, `upgrade` updates it and `verify` checks it."""
