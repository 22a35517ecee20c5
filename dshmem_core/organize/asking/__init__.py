"""The second step of a run: getting an answer for each batch.

- `requests`: making the request for a batch. `material` adds what the memory knows already.
- `with_model`: a run that has a model. `calling` makes each call, and `fitting` keeps it to the model's size.
- `tickets`: a run that has none, and hands each request to its caller.
- `describing`: the request for the kinds and cues that stored facts lack.
"""
