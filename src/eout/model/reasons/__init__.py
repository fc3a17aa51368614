"""Why a row got its prediction: what each of the user's columns contributes to it."""
