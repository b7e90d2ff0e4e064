"""Language models, local or at an endpoint: likelihoods, prompts and the response cache."""
