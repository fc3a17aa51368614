"""Fitting algorithms on plain arrays, shared by the learners and the estimators.

Logistic regression has one solver for each shape of problem: Newton's method for small or streamed
fits, batched L-BFGS for folds and paths, proximal Newton for the L1 penalty, and updates for
leave-one-out and for candidate columns. Each is kept because it is at least twice as quick as the
more general one on its own workload, and each is tested against plain refits.
"""
