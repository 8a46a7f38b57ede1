package dev.circuitbreaker.spring.aop;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;

/**
 * Finds the calls in one method's bytecode, and which of the method's parameters each one passes on. It follows the operand
 * stack slot by slot. Where two paths disagree about a value, the value is unknown.
 */
final class CallFinder extends MethodVisitor implements Opcodes {
    private static final int UNKNOWN = -1;

    /**
     * One call, lambda or method reference.
     *
     * @param signature the name and the descriptor
     * @param passed for each slot of the receiver and the arguments, the caller's parameter slot that it holds, or -1
     */
    record Call(String owner, String signature, boolean virtual, List<Integer> passed) {}

    private final Consumer<Call> found;
    private final boolean synthetic;
    private final Map<Integer, Integer> locals = new HashMap<>();
    private final Map<Label, List<Integer>> atLabels = new HashMap<>();
    private List<Integer> stack = new ArrayList<>();
    private boolean reachable = true;

    CallFinder(int access, String descriptor, Consumer<Call> found) {
        super(SpringAsmInfo.ASM_VERSION);
        this.found = found;
        this.synthetic = (access & ACC_SYNTHETIC) != 0;
        for (int slot = 0; slot < argumentSlots(descriptor, (access & ACC_STATIC) == 0); slot++) {
            locals.put(slot, slot);
        }
    }

    private static int argumentSlots(String descriptor, boolean receiver) {
        return (Type.getArgumentsAndReturnSizes(descriptor) >> 2) - (receiver ? 0 : 1);
    }

    private List<Integer> pop(int slots) {
        List<Integer> top = stack.subList(stack.size() - slots, stack.size());
        List<Integer> taken = List.copyOf(top);
        top.clear();
        return taken;
    }

    private void change(int popped, int pushed) {
        pop(popped);
        stack.addAll(Collections.nCopies(pushed, UNKNOWN));
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        boolean virtual = opcode == INVOKEVIRTUAL || opcode == INVOKEINTERFACE;
        found.accept(
                new Call(owner, name + descriptor, virtual, pop(argumentSlots(descriptor, opcode != INVOKESTATIC))));
        change(0, Type.getReturnType(descriptor).getSize());
    }

    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle factory, Object... constants) {
        List<Integer> captured = pop(argumentSlots(descriptor, false));
        if (factory.getOwner().equals("java/lang/invoke/LambdaMetafactory")
                && constants[1] instanceof Handle body
                && body.getTag() != H_NEWINVOKESPECIAL) {
            boolean virtual = body.getTag() == H_INVOKEVIRTUAL || body.getTag() == H_INVOKEINTERFACE;
            found.accept(new Call(body.getOwner(), body.getName() + body.getDesc(), virtual, captured));
        }
        change(0, Type.getReturnType(descriptor).getSize());
    }

    @Override
    public void visitVarInsn(int opcode, int slot) {
        switch (opcode) {
            case ALOAD -> stack.add(locals.getOrDefault(slot, UNKNOWN));
            case ASTORE -> {
                int value = pop(1).get(0);
                // A suspending function's body gets its own receiver back each time that it resumes.
                if (slot > 0 || !synthetic) {
                    locals.merge(slot, value, CallFinder::agreed);
                }
            }
            case ILOAD, FLOAD -> change(0, 1);
            case LLOAD, DLOAD -> change(0, 2);
            case LSTORE, DSTORE -> pop(2);
            default -> pop(1);
        }
    }

    private static int agreed(int one, int other) {
        return one == other ? one : UNKNOWN;
    }

    @Override
    public void visitInsn(int opcode) {
        if (opcode >= DUP && opcode <= DUP2_X2) {
            List<Integer> copied = pop((opcode - DUP) / 3 + 1);
            stack.addAll(stack.size() - (opcode - DUP) % 3, copied);
            stack.addAll(copied);
        } else if (opcode == SWAP) {
            Collections.swap(stack, stack.size() - 1, stack.size() - 2);
        } else if ((opcode >= IRETURN && opcode <= RETURN) || opcode == ATHROW) {
            reachable = false;
        } else if ((opcode >= IADD && opcode <= DREM) || (opcode >= IAND && opcode <= LXOR)) {
            // The odd ones work on longs and doubles.
            pop(1 + opcode % 2);
        } else {
            switch (opcode) {
                case NOP, INEG, LNEG, FNEG, DNEG, I2F, L2D, F2I, D2L, I2B, I2C, I2S -> {}
                case LCONST_0, LCONST_1, DCONST_0, DCONST_1 -> change(0, 2);
                case I2L, I2D, F2L, F2D -> change(1, 2);
                case ARRAYLENGTH -> change(1, 1);
                case LALOAD, DALOAD -> change(2, 2);
                case IALOAD, FALOAD, AALOAD, BALOAD, CALOAD, SALOAD -> change(2, 1);
                case POP2 -> pop(2);
                case LCMP, DCMPL, DCMPG, IASTORE, FASTORE, AASTORE, BASTORE, CASTORE, SASTORE -> pop(3);
                case LASTORE, DASTORE -> pop(4);
                // Constants come first. Each of the rest leaves one slot fewer.
                default -> change(opcode <= FCONST_2 ? 0 : 1, opcode <= FCONST_2 ? 1 : 0);
            }
        }
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
        int size = Type.getType(descriptor).getSize();
        int receiver = opcode == GETFIELD || opcode == PUTFIELD ? 1 : 0;
        boolean reads = opcode == GETFIELD || opcode == GETSTATIC;
        change(receiver + (reads ? 0 : size), reads ? size : 0);
    }

    @Override
    public void visitIntInsn(int opcode, int operand) {
        change(opcode == NEWARRAY ? 1 : 0, 1);
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
        if (opcode != CHECKCAST) {
            change(opcode == NEW ? 0 : 1, 1);
        }
    }

    @Override
    public void visitLdcInsn(Object value) {
        change(0, value instanceof Long || value instanceof Double ? 2 : 1);
    }

    @Override
    public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
        change(dimensions, 1);
    }

    @Override
    public void visitJumpInsn(int opcode, Label target) {
        pop(opcode == GOTO ? 0 : opcode >= IF_ICMPEQ && opcode <= IF_ACMPNE ? 2 : 1);
        flowTo(target);
        reachable = opcode != GOTO;
    }

    @Override
    public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... cases) {
        pop(1);
        flowTo(otherwise);
        List.of(cases).forEach(this::flowTo);
        reachable = false;
    }

    @Override
    public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] cases) {
        visitTableSwitchInsn(0, 0, otherwise, cases);
    }

    @Override
    public void visitTryCatchBlock(Label start, Label end, Label handler, @Nullable String type) {
        atLabels.put(handler, new ArrayList<>(List.of(UNKNOWN)));
    }

    @Override
    public void visitLabel(Label label) {
        if (reachable) {
            flowTo(label);
        }
        stack = new ArrayList<>(atLabels.getOrDefault(label, List.of()));
        reachable = atLabels.containsKey(label);
    }

    private void flowTo(Label label) {
        List<Integer> there = atLabels.computeIfAbsent(label, first -> new ArrayList<>(stack));
        for (int i = 0; i < Math.min(there.size(), stack.size()); i++) {
            there.set(i, agreed(there.get(i), stack.get(i)));
        }
    }
}
