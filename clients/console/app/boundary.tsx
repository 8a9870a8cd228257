import { Component, type ReactNode } from 'react';
import { Failure } from '../ui/states.tsx';

/** A page that throws, or whose code went with an upgrade, leaves the navigation working. */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown): { error: unknown } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
