# The probe's texts. Stored probes compare only while a name keeps its text, so
# a text is never edited; a test holds them to their hash.

scored:
  prose:
    - The tide had gone out so far that the boats lay on their sides in the mud. Gulls walked between them, turning over weed and shells. By the harbour wall an old man was mending a net, and he did not look up when the church bell rang for noon. He had heard it every day for seventy years, and he knew that the water would be back by six.
    - Bread needs only flour, water, salt and time. The yeast feeds on sugars in the dough and gives off carbon dioxide, which the gluten traps in small bubbles. A cold kitchen slows this down, but the flavour is better for it. When the loaf sounds hollow if you tap its base, take it out of the oven and let it cool on a rack.
    - The Moon always turns the same face to the Earth, because it takes as long to spin once as it does to complete one orbit. This is no accident. Over millions of years, tidal forces slowed its rotation until the two periods matched. The far side was first photographed in 1959, and it turned out to have many more craters than the near side.
    - "Dear customer, we are sorry that your parcel has not arrived. Our records show that it left the warehouse on Tuesday and was then sent to the wrong depot. We have shipped a replacement at no charge, and it should reach you within three working days. If the first parcel turns up in the meantime, please refuse the delivery."
    - When a central bank raises interest rates, borrowing becomes more expensive, and households and firms tend to spend less. Prices then rise more slowly, though usually only after a year or more. The difficulty is that nobody knows in advance how much is enough, so a bank that waits for proof will often have gone too far.
    - The tenant shall keep the premises in good repair and shall not make any alteration without the written consent of the landlord. Either party may end this agreement by giving two months' notice. The deposit will be returned within thirty days of the end of the tenancy, less the cost of any damage beyond normal wear and tear.
    - "\"You said it would be a short walk,\" she said, and sat down on a rock. \"It was, on the map,\" he answered. The fog had come down an hour ago, and neither of them had seen the path since. Somewhere below they could hear a stream. \"Water goes downhill,\" she said at last, \"and so does the road home.\""
    - Vaccines train the immune system without causing the disease. They present a harmless part of a virus or bacterium, and the body responds by making antibodies and memory cells. If the real germ appears later, those cells recognise it and multiply quickly, so that the infection is often cleared before any symptoms develop.
    - Le train de nuit quitte Paris à vingt et une heures et arrive au bord de la mer le lendemain matin. Les voyageurs dorment mal, mais personne ne se plaint, car au réveil on voit déjà le soleil sur l'eau.
    - 今天早上下了一场大雨，路上的人都打着伞。到了中午，太阳又出来了，孩子们跑到公园里去玩。
  code:
    - |
      def binary_search(items, target):
          low, high = 0, len(items) - 1
          while low <= high:
              middle = (low + high) // 2
              if items[middle] == target:
                  return middle
              if items[middle] < target:
                  low = middle + 1
              else:
                  high = middle - 1
          return -1
    - |
      func countLines(path string) (int, error) {
          file, err := os.Open(path)
          if err != nil {
              return 0, err
          }
          defer file.Close()
          count := 0
          scanner := bufio.NewScanner(file)
          for scanner.Scan() {
              count++
          }
          return count, scanner.Err()
      }
    - |
      SELECT c.country, COUNT(*) AS orders, SUM(o.total) AS revenue
      FROM orders AS o
      JOIN customers AS c ON c.id = o.customer_id
      WHERE o.status = 'paid'
      GROUP BY c.country
      HAVING COUNT(*) > 10
      ORDER BY revenue DESC
      LIMIT 5;
    - |
      async function loadUser(id) {
        const response = await fetch(`/api/users/${id}`);
        if (!response.ok) {
          throw new Error(`Request failed with status ${response.status}`);
        }
        const user = await response.json();
        return { id: user.id, name: user.name.trim() };
      }
    - |
      struct node *reverse(struct node *head) {
          struct node *previous = NULL;
          while (head != NULL) {
              struct node *next = head->next;
              head->next = previous;
              previous = head;
              head = next;
          }
          return previous;
      }
    - |
      {
        "name": "get_weather",
        "description": "Get the current weather in a city",
        "parameters": {
          "type": "object",
          "properties": {
            "city": {"type": "string"},
            "unit": {"type": "string", "enum": ["celsius", "fahrenheit"]}
          },
          "required": ["city"]
        }
      }
    - |
      #!/bin/sh
      # Compress the logs that are older than a week.
      set -eu
      for file in $(find /var/log/app -name '*.log' -mtime +7); do
        echo "compressing $file"
        gzip "$file"
      done
      echo "done"
    - |
      class Stack:
          def __init__(self):
              self.items = []

          def push(self, item):
              self.items.append(item)

          def pop(self):
              if not self.items:
                  raise IndexError("pop from an empty stack")
              return self.items.pop()
  arithmetic:
    - A shop sells pencils in boxes of 12. A school buys 15 boxes, so it has 15 × 12 = 180 pencils. It gives 4 pencils to each of 38 pupils, which takes 38 × 4 = 152. That leaves 180 - 152 = 28 pencils.
    - To solve 3x + 7 = 31, first subtract 7 from both sides, which gives 3x = 24. Then divide both sides by 3, so x = 8. To check the answer, put it back into the equation, and 3 × 8 + 7 = 24 + 7 = 31, as required.
    - The first squares are 1, 4, 9, 16, 25, 36, 49, 64, 81 and 100. The differences between them are the odd numbers 3, 5, 7, 9, 11, 13, 15, 17 and 19.
    - A train covers 240 km in 3 hours, so its average speed is 240 / 3 = 80 km/h. At that speed another 200 km takes 200 / 80 = 2.5 hours. The whole journey of 440 km therefore takes 5.5 hours.
    - A coat costs $80 and is reduced by 25%. The reduction is 80 × 0.25 = $20, so the new price is $60. With a sales tax of 10%, the customer pays 60 × 1.1 = $66, which is $14 less than the old price.
    - A right triangle has legs of 9 cm and 12 cm. By the theorem of Pythagoras, the square of the hypotenuse is 81 + 144 = 225, so the hypotenuse is 15 cm long. The area is half of 9 × 12, which is 54 square centimetres.
  turns:
    - |
      System: You are a travel assistant. Keep your answers short.
      User: I have two days in Rome. What should I see first?
      Assistant: Start with the Colosseum and the Forum, which are next to each other.
      User: And on the second day?
      Assistant: On the second day, visit the Vatican Museums early, before the queues grow.
    - |
      System: You help people with their computers.
      User: My laptop will not turn on.
      Assistant: Is the charging light on when you plug it in?
      User: No, there is no light at all.
      Assistant: Then try another socket and another charger. If the light stays off, the laptop needs a repair.
    - |
      System: You take orders for a café.
      User: One large coffee and two cheese sandwiches, please.
      Assistant: Certainly. Anything else?
      User: Make that three sandwiches, and change the coffee to tea.
      Assistant: Your order is one large tea and three cheese sandwiches. Is that right?
    - |
      System: You are a patient teacher of mathematics.
      User: What is a prime number?
      Assistant: It is a whole number above one that only one and itself divide.
      User: Is nine a prime number?
      Assistant: No, because three divides it. Seven and eleven are prime numbers.
    - |
      System: You review code.
      User: Why does my loop skip the last item of the list?
      Assistant: Show me its first line.
      User: for i in range(len(items) - 1):
      Assistant: The range already stops before its end, so remove the minus one and write range(len(items)).
    - |
      System: You translate between English and Spanish.
      User: How do I say good morning?
      Assistant: You say "buenos días".
      User: And thank you very much?
      Assistant: You say "muchas gracias".
      User: Put the two together.
      Assistant: Buenos días, muchas gracias.
    - |
      System: You answer questions about a library. It opens at nine and closes at five, and is shut on Sundays.
      User: Can I come at six tomorrow?
      Assistant: No, the library closes at five.
      User: What about Sunday morning?
      Assistant: It is shut on Sundays, but it opens at nine on Monday.
    - |
      System: You give advice on gardens.
      User: The leaves of my tomato plants are turning yellow.
      Assistant: How often do you water them?
      User: Twice a day.
      Assistant: That is probably too often. Let the top of the soil dry out before you water them again.

# It begins each question, so that a warm reply finds whole blocks in the prefix cache.
system: You are a helpful assistant. Answer the user's question directly and accurately, in plain English.

# A question is the user's and the assistant's turns, in alternation.
asked:
  short:
    - [What is the capital of France? Answer in one word.]
    - [What colour is the sky on a clear day? Answer in one word.]
    - [Which animal says meow? Answer in one word.]
    - [What is the opposite of hot? Answer in one word.]
    - [Which day comes after Monday? Answer in one word.]
    - [What do bees make? Answer in one word.]
  prose:
    - [Explain why the seasons change during the year.]
    - [Describe a walk through a forest in autumn.]
    - [Write a polite note that asks a neighbour to water my plants.]
    - [Why do people need sleep?]
  code:
    - [Write a Python function that tells whether a word is a palindrome.]
    - [Write an SQL query that counts the books of each author.]
    - [What is the difference between a list and a dictionary in Python?]
  arithmetic:
    - [A farmer has 17 sheep and buys 8 more. How many are there now? Show the steps.]
    - [How do I find the area of a rectangle that is 6 m long and 4 m wide?]
    - [What is half of 90? Explain how you know.]
  turns:
    - [I want to cook dinner tonight., What do you have at home?, Rice and eggs. What can I make?]
    - [Name a large planet., Jupiter is the largest., Tell me more about it.]
    - [I am learning the guitar., How long have you played?, Two weeks. What should I practise?]
    - [My bicycle has a flat tyre., Do you have a repair kit?, Yes. What do I do first?]
    - [I have an interview tomorrow., What is the job?, It is in a bakery. How should I prepare?]
    - [Which is the longest river in Africa?, The Nile., Why was it important in ancient times?]
