"""From a finished study's files to its results, as the plain data that `report` renders."""
