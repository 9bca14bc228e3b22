"""Each generator as docs/generators.md defines it. Nothing here comes from the package."""


def register(delays, state, length):
    bits = [int(bit) for bit in state]
    while len(bits) < length:
        bits.append(sum(bits[-delay] for delay in delays) % 2)
    return bits[:length]


def z4(weights, state, length):
    digits = [int(digit) for digit in state]
    while len(digits) < length:
        digits.append(sum(weight * digits[-delay] for delay, weight in enumerate(weights, 1)) % 4)
    return [digit // 2 for digit in digits]


def product(sequence, index, first):
    period = len(sequence)
    return [sequence[(first + t) % period] ^ sequence[(first + t + index) % period] for t in range(period)]


def code(table, row):
    name, length = table["generator"], table["length"]
    if "delay" in row:
        period = 2 ** table["delays"][0][-1] - 1
        u, v = (register(delays, "1" * delays[-1], period) for delays in table["delays"])
        times = range(row["advance"], row["advance"] + length)
        bits = [u[t % period] ^ v[(t - row["delay"]) % period] for t in times]
        assert "states" not in row or bits == code(table, {"states": row["states"]})
        return bits
    if "states" in row:
        streams = [register(*each, length) for each in zip(table["delays"], row["states"], strict=True)]
        return [sum(bits) % 2 for bits in zip(*streams, strict=True)]
    if name == "m-sequence":
        return register(row["delays"], row["state"], length)
    if name == "z4":
        return z4(table["weights"], row["state"], length)
    if name == "walsh":
        return [(row["index"] & t).bit_count() % 2 for t in range(length)]
    prime = length + 1 if name == "sidelnikov" else table.get("prime", length)
    squares = {n * n % prime for n in range(1, prime)}
    if name == "sidelnikov":
        values = [(pow(table["root"], t, prime) + 1) % prime for t in range(length)]
        return product([int(value != 0 and value not in squares) for value in values], row["index"], row["advance"])
    first = row.get("advance", row.get("truncation", 1) - 1)
    weil = product([int(t in squares) for t in range(prime)], row["index"], first)
    if name == "padded-weil":
        weil[row["insertion"] - 1 : row["insertion"] - 1] = map(int, table["padding"])
    return weil[:length]


def built_by_the_manual(table):
    """The logic levels of a parsed table's codes, which must have their check values."""
    codes = [code(table, row) for row in table["codes"]]
    for row, bits in zip(table["codes"], codes, strict=True):
        text = "".join(map(str, bits))
        assert (int(row["first"], 8), int(row["last"], 8)) == (int(text[:24], 2), int(text[-24:], 2))
    return codes
