# A checkout beside the reader's folder.
ln -s "$CHECKOUT" ../perfdb
