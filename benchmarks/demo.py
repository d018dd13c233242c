"""`make demo`: ordinary Python functions, run by torchframe and by pandas."""

import inspect

import flights
import scores
import torchframe as ta
from harness import Report

if __name__ == "__main__":
    table = ta.from_pandas(flights.load())
    table["lateness"] = table.map(flights.lateness)
    print(inspect.getsource(flights.lateness))
    print('table["lateness"] = table.map(lateness)\n')
    print(table[["carrier", "origin", "dest", "distance", "arr_delay", "lateness"]].head(), "\n")
    print(f"Timing that, and (Math + English) / 2 over\n\n{ta.DataFrame(scores.SCORES)}\n")
    report = Report()
    flights.feature(report)
    scores.large_table(report)
    scores.small_table(report)
