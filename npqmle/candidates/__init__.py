"""The candidate families: built in, from scipy.stats, or a user's own."""
