# A log of 100 requests in two seconds, so that a search over it is short.
awk 'BEGIN {
  print "timestamp,input_tokens,output_tokens"
  for (i = 0; i < 100; i++)
    printf "2026-03-04 10:00:%06.3f,%d,%d\n", i * 0.02 + i * 7 % 10 * 0.002, 600 + (i + 3) * 737 % 2000, 12 + i * 5 % 17
}' >requests.csv
