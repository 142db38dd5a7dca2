package org.xccl.it.linkage;

import java.util.LinkedHashSet;
import java.util.Set;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.ClassVisitor;
import org.apache.xbean.asm9.FieldVisitor;
import org.apache.xbean.asm9.Handle;
import org.apache.xbean.asm9.Label;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Opcodes;
import org.apache.xbean.asm9.Type;

/** What one class file refers to. It is read with the copy of ASM that every Spark has. */
final class References extends ClassVisitor {
  /** Classes, and the signatures of methods. */
  final Set<Type> types = new LinkedHashSet<>();

  /** Fields, methods and constructors, each with the kind of its use. */
  final Set<Handle> members = new LinkedHashSet<>();

  /** The interface methods that lambdas implement. */
  final Set<Handle> lambdas = new LinkedHashSet<>();

  References(ClassReader file) {
    super(Opcodes.ASM9);
    file.accept(this, ClassReader.SKIP_DEBUG);
  }

  @Override
  public FieldVisitor visitField(
      int access, String name, String descriptor, String signature, Object value) {
    types.add(Type.getType(descriptor));
    return null;
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String name, String descriptor, String signature, String[] exceptions) {
    types.add(Type.getType(descriptor));
    return new Code();
  }

  private void addConstant(Object constant) {
    if (constant instanceof Type type) {
      types.add(type);
    } else if (constant instanceof Handle member) {
      members.add(member);
    }
  }

  private final class Code extends MethodVisitor {
    Code() {
      super(Opcodes.ASM9);
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
      types.add(Type.getObjectType(type));
    }

    @Override
    public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
      types.add(Type.getType(descriptor));
    }

    @Override
    public void visitTryCatchBlock(Label start, Label end, Label handler, String type) {
      if (type != null) {
        types.add(Type.getObjectType(type));
      }
    }

    @Override
    public void visitLdcInsn(Object value) {
      addConstant(value);
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
      int kind =
          switch (opcode) {
            case Opcodes.GETFIELD -> Opcodes.H_GETFIELD;
            case Opcodes.PUTFIELD -> Opcodes.H_PUTFIELD;
            case Opcodes.GETSTATIC -> Opcodes.H_GETSTATIC;
            default -> Opcodes.H_PUTSTATIC;
          };
      members.add(new Handle(kind, owner, name, descriptor, false));
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String name, String descriptor, boolean isInterface) {
      int kind =
          switch (opcode) {
            case Opcodes.INVOKESTATIC -> Opcodes.H_INVOKESTATIC;
            case Opcodes.INVOKEINTERFACE -> Opcodes.H_INVOKEINTERFACE;
            case Opcodes.INVOKEVIRTUAL -> Opcodes.H_INVOKEVIRTUAL;
            default -> name.equals("<init>") ? Opcodes.H_NEWINVOKESPECIAL : Opcodes.H_INVOKESPECIAL;
          };
      members.add(new Handle(kind, owner, name, descriptor, isInterface));
    }

    @Override
    public void visitInvokeDynamicInsn(
        String name, String descriptor, Handle bootstrap, Object... arguments) {
      types.add(Type.getType(descriptor));
      for (Object argument : arguments) {
        addConstant(argument);
      }
      if (bootstrap.getOwner().equals("java/lang/invoke/LambdaMetafactory")) {
        String owner = Type.getReturnType(descriptor).getInternalName();
        String erased = ((Type) arguments[0]).getDescriptor();
        lambdas.add(new Handle(Opcodes.H_INVOKEINTERFACE, owner, name, erased, true));
      }
    }
  }
}
