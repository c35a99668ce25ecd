"""Pictures of trees and their scores."""
