"""Turns the conversation and the project's instructions into statements.

`prose`, `tokens`, `clauses`, `phrases` and `sentences` are the grammar, in that order.
`conversation` applies it to turns, with `offers` for a "yes" and `revisions` for a "wait, no".
"""
