"""`--guarantee`: finding a decision rule that is certified to meet what the user asks for.

`search` has the two ways to find a threshold, `kinds` says what each guarantee asks of them, and
`words` states the result.
"""
