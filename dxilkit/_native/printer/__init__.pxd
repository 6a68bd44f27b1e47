# The parts of ir/printer that touch every row of a table. They make Python strings, and so hold the GIL.
