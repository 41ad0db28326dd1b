# The packages that the stages depend on. A study has the installed packages' hashes instead.
code: src/fairrefuse
