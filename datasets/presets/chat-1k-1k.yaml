# A chat-sized exchange, from one user to a full server.
input_tokens: 1024
output_tokens: 1024
concurrency: [1, 4, 16, 64, 256]
