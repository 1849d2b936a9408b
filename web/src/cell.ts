// Values that tell their watchers when they change, and work that keeps up with them.

export class Topic<T> {
  private readonly watchers: ((value: T) => void)[] = [];

  listen(watcher: (value: T) => void): void {
    this.watchers.push(watcher);
  }

  send(value: T): void {
    for (const watcher of this.watchers) watcher(value);
  }
}

export class Cell<T> extends Topic<T> {
  value: T;

  constructor(value: T) {
    super();
    this.value = value;
  }

  set(value: T): void {
    if (value === this.value) return;
    this.value = value;
    this.send(value);
  }

  /** Also calls the watcher now. */
  watch(watcher: (value: T) => void): void {
    this.listen(watcher);
    watcher(this.value);
  }
}

export const problems = new Topic<string>();

export function reason(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Lets work go on, and tells the user if it fails. */
export function attempt(work: Promise<unknown>): void {
  work.catch((error: unknown) => problems.send(reason(error)));
}

/** Runs one job at a time. Of the calls made meanwhile, only the last is run. */
export function latest<Given extends unknown[]>(
  job: (...given: Given) => Promise<unknown>,
): (...given: Given) => void {
  let running = false;
  let waiting: Given | null = null;
  const call = (...given: Given): void => {
    waiting = running ? given : null;
    if (running) return;
    running = true;
    attempt(
      job(...given).finally(() => {
        running = false;
        if (waiting) call(...waiting);
      }),
    );
  };
  return call;
}
