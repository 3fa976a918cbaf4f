/** Questions that are asked together share one call, which begins only after the last of them was asked. */
export class Batches<Question, Answer> {
  readonly #answer: (questions: Question[]) => Promise<(Answer | Promise<Answer>)[]>;
  #open: { questions: Question[]; answers: Promise<(Answer | Promise<Answer>)[]> } | undefined;

  constructor(answer: (questions: Question[]) => Promise<(Answer | Promise<Answer>)[]>) {
    this.#answer = answer;
  }

  async ask(question: Question): Promise<Answer> {
    if (!this.#open) {
      const questions: Question[] = [];
      const answers = new Promise((resolve) => process.nextTick(resolve)).then(() => {
        this.#open = undefined;
        return this.#answer(questions);
      });
      this.#open = { questions, answers };
    }
    const { questions, answers } = this.#open;
    const place = questions.push(question) - 1;
    return (await answers)[place]!;
  }
}
