"""What a tree is and how rows pass through it. Nothing here knows how trees are learnt."""
