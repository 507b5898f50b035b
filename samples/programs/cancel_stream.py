"""Stop a stream from another thread, as a stop button would, and keep the text so far."""

import threading

import guided

with guided.load() as model, model.stream("Count from 1 to 1000.\n1, 2, 3,", raw=True) as stream:
    print(next(stream).text, end="")
    threading.Timer(0.3, stream.cancel).start()
    for output in stream:
        print(output.text, end="", flush=True)
    print(f"\n[{stream.result().finish_reason}]")
