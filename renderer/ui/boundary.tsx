import type { ReactNode } from 'react';
import { Component } from 'react';
import { Button } from './button.tsx';
import { Empty } from './empty.tsx';
import { Inline } from './text.tsx';

/** Keeps a fault in one part from blanking the whole console. */
export class Boundary extends Component<{ children: ReactNode }, { error: Error | null }> {
  override state: { error: Error | null } = { error: null };

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <Empty
        title="This view could not be drawn"
        action={<Button onPress={() => this.setState({ error: null })}>Try again</Button>}
      >
        <Inline text={this.state.error.message} />. Nothing is lost, and the command line still works.
      </Empty>
    );
  }
}
