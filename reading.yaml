# How this study's data is read. `fairrefuse use` writes this file, and `fairrefuse check` shows it.
# To correct a decision, edit it here: an edit overrules what fairrefuse infers, and the report names it.
# The checks for leaks come afterwards, and may still set a listed feature aside.
# Leave `inferred` alone. It is how an edit is told from a change in the data.
format: 3
