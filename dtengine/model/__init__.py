"""What a model is and how rows pass through it. Nothing here knows how models are learnt."""
