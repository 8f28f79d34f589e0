CREATE TABLE customers (
  id   integer PRIMARY KEY,
  name text NOT NULL,
  city text NOT NULL
);

CREATE TABLE orders (
  id          integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  customer_id integer NOT NULL REFERENCES customers,
  total       numeric(10, 2) NOT NULL,
  placed_at   timestamptz NOT NULL DEFAULT now()
);

INSERT INTO customers VALUES
  (1, 'Harbour Tea Room', 'Leeds'),
  (2, 'Station Bakery', 'York'),
  (3, 'Orchard Hotel', 'Leeds');

INSERT INTO orders (customer_id, total, placed_at) VALUES
  (1, 42.50, '2026-03-02 09:15+00'),
  (2, 18.00, '2026-03-02 11:40+00'),
  (3, 120.00, '2026-03-03 08:05+00'),
  (1, 36.25, '2026-03-04 14:30+00'),
  (2, 9.90, '2026-03-05 10:00+00');
