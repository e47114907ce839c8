"""Whole programs, scripted or exported, held against PyTorch."""
