"""Size limits of the input. docs/formats.md lists them."""

TOKEN_CHARACTERS = 100_000
#: These two apply to tables that are held in memory, and not to streamed ones.
TABLE_ROWS = 5_000_000
TABLE_CHARACTERS = 200_000_000
TABLE_LINE_CHARACTERS = 10_000_000
#: The header must be among this many rows at the top of a table.
HEADER_ROWS = 50
#: The uncompressed size, which can be far larger than the file.
XLSX_BYTES = 300_000_000
XLSX_CELLS = 20_000_000
VECTOR_WIDTH = 20_000
VECTOR_ROWS = 50_000_000
#: The vectors that are kept from one file, at four bytes a number.
VECTOR_BYTES = 8_000_000_000
CONFIG_ENTRIES = 100_000
#: Second-level vectors have one dimension for each anchor.
ANCHORS = 5_000
#: The items of the plausibility study, or of one set under `prediction.rating_sets`.
RATED_PAIRS = 30_000
#: The distinct modifiers plus the distinct heads of the plausibility study. Each is a random effect of the GAM.
RATED_WORDS = 10_000
#: Rows of a table of trials. The GAM holds a matrix of rows by fixed coefficients.
TRIAL_ROWS = 250_000
FIXED_COEFFICIENTS = 300
#: The GAM's memory grows with the square of the number of random effects, and its time with the cube.
RANDOM_LEVELS = 8_000
TRANSLATION_ROWS = 1_000_000
TRANSLATION_LINE_CHARACTERS = 200
