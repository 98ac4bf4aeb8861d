"""Decision trees, bagged trees and random forests."""
