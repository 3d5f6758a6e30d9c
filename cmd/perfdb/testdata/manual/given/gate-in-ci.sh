# A folder stands for the bucket.
export PERFDB_REMOTE=$HOME/bucket
