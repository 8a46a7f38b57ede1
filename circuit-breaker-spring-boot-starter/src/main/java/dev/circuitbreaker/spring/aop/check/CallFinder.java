package dev.circuitbreaker.spring.aop.check;

import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;

/**
 * Finds the calls in one method's bytecode, and which are plainly made on {@code this}: it is loaded, then come variables,
 * constants, fields or other calls as the arguments, and then the call. After any other instruction, it does not know.
 */
final class CallFinder extends MethodVisitor implements Opcodes {
    /** Hears of each call, lambda or method reference. For a static method, {@code this} is the first parameter. */
    interface Listener {
        void call(String owner, String signature, boolean onThis);
    }

    private final Listener found;
    private final boolean synthetic;
    private boolean replaced;
    /** One bit for each value lately loaded, the last lowest. It is set for {@code this}. */
    private long loaded;

    CallFinder(int access, Listener found) {
        super(SpringAsmInfo.ASM_VERSION);
        this.found = found;
        this.synthetic = (access & ACC_SYNTHETIC) != 0;
    }

    /** Takes the values for an instruction, and says whether the first was {@code this}. */
    private boolean take(int values, boolean givesOne) {
        boolean first = values > 0 && values < Long.SIZE && (loaded >>> (values - 1) & 1) == 1;
        loaded = values < Long.SIZE ? loaded >>> values << (givesOne ? 1 : 0) : 0;
        return first;
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        int values = Type.getArgumentTypes(descriptor).length + (opcode == INVOKESTATIC ? 0 : 1);
        found.call(owner, name + descriptor, take(values, !descriptor.endsWith(")V")));
    }

    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle factory, Object... constants) {
        boolean onThis = take(Type.getArgumentTypes(descriptor).length, true);
        if (factory.getOwner().equals("java/lang/invoke/LambdaMetafactory") && constants[1] instanceof Handle body) {
            found.call(body.getOwner(), body.getName() + body.getDesc(), onThis && body.getTag() != H_NEWINVOKESPECIAL);
        }
    }

    @Override
    public void visitVarInsn(int opcode, int slot) {
        // A suspending function's body gets its own receiver back each time that it resumes.
        replaced |= opcode == ASTORE && slot == 0 && !synthetic;
        loaded = opcode > ALOAD ? 0 : loaded << 1 | (opcode == ALOAD && slot == 0 && !replaced ? 1 : 0);
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
        take(opcode == GETSTATIC ? 0 : opcode == PUTFIELD ? 2 : 1, opcode == GETSTATIC || opcode == GETFIELD);
    }

    @Override
    public void visitInsn(int opcode) {
        if (opcode < I2L || opcode > I2S) { // A conversion leaves one value for one.
            loaded = opcode >= ACONST_NULL && opcode <= DCONST_1 ? loaded << 1 : 0;
        }
    }

    @Override
    public void visitIntInsn(int opcode, int operand) {
        take(opcode == NEWARRAY ? 1 : 0, true);
    }

    @Override
    public void visitLdcInsn(Object value) {
        take(0, true);
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
        loaded = opcode == CHECKCAST ? loaded : 0;
    }

    @Override
    public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
        loaded = 0;
    }

    @Override
    public void visitJumpInsn(int opcode, Label target) {
        loaded = 0;
    }

    @Override
    public void visitLabel(Label label) {
        loaded = 0;
    }
}
