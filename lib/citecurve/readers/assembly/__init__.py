"""Stage 4: from checked histories to one Corpus.

`years` cuts each file down to its complete years, and `combining` makes one corpus of all files.
For that, `matching` says which rows are one paper, `merging` makes one row of them, and `joining`
adds the file of traits.
"""
