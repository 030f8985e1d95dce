"""How a setting is declared, and the settings that all analyses share."""
