"""The usual steps between a table and a model's inputs. See docs/functional.md."""

from torchframe.functional._buckets import bucketize, hash_bucket
from torchframe.functional._categories import encode, one_hot, vocabulary
from torchframe.functional._lists import firstx
from torchframe.functional._scaling import scale_to_0_1, standardize

__all__ = [
    "bucketize",
    "encode",
    "firstx",
    "hash_bucket",
    "one_hot",
    "scale_to_0_1",
    "standardize",
    "vocabulary",
]
